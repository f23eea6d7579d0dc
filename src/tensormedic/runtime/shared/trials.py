"""How `tensormedic batch` and a trial talk: by a variable, and by files in its recording."""

# The batch size to force, or 0 for none, and then the lines whose `.batch` is to be left alone.
VARIABLE = "TENSORMEDIC_BATCH_TRIAL"
# From the trial: training has begun, with the pid; and it has ended, with its result as JSON.
BEGAN, ENDED = "trial-began", "trial-ended"

# For `fix --prove`: that there is patched text, its file, and the sign that each was run.
PATCH_VARIABLE = "TENSORMEDIC_PATCHED"
PATCHED, LOADED = "patched.json", "patched-%d-loaded"
