"""The probe: code that runs inside the user's process. Private.

Rules for every module here:

- Python 3.6 syntax and the standard library only. Annotations are quoted, and `typing` is never
  imported at run time.
- Import little, and only at boot: a module that we import wins over a user's file of the same
  name, and an import from our thread could leave a lock held in a forked child.
- Imports are relative, because the package is loaded by path under another name.
- Run none of the user's code, and reach their objects and frames through `handles` alone. Only
  the frames of the calling thread, and what these hold anyway, may be put in a variable.
- Let no error of ours reach them, and swallow none of theirs: see `faults`.
- Record facts. Judging them is the job of `analysis`.
"""
