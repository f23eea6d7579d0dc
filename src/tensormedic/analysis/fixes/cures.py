"""The sentences that name a cure of tensormedic's, after a leak's own fix."""

RESTART = (
    "If it cannot be fixed and the job resumes from checkpoints, "
    "`tensormedic run --max-ram 90% --restart 10` gets it to the end."
)
ISOLATE = "`tensormedic.isolated(train_one, settings)` gives all of a model's memory back."
PAD = "`tensormedic.pad(items, length=...)` gives one shape and a mask."
