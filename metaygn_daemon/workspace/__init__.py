"""Snapshots of a project's files, and undo.

A project has one history, whatever the number of sessions in it: the files as they were last seen, and a log
of every change to them. An earlier snapshot is the present with the later changes taken back, so a snapshot
costs only what changed. All of this package blocks, and belongs on a thread.
"""
