"""PowerShell and cmd, translated into the shell code that would do the same to files.

The translation is only ever analysed. It keeps commands, paths, variables and pipes, and drops conditions, so
that every branch is judged.
"""
