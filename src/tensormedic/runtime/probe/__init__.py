"""The probe: code that runs inside the user's process. Private.

Rules for every module here:

- Python 3.6 syntax and the standard library only. Annotations are quoted, and `typing` is never
  imported at run time.
- Import little, and only at boot: a module that we import wins over a user's file of the same
  name, and an import from our thread could leave a lock held in a forked child.
- Imports are relative, because the package is loaded by path under another name.
- Run none of the user's code, keep none of their objects, and let no error of ours reach them.
- Record facts. Judging them is the job of `analysis`.
"""
