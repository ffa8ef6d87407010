"""The trash: whole copies of the objects that the collector deletes, and `gc restore`, which brings them back.

`entry` is the format of a file, `store` the folder, and `saving` what the collector does before a deletion.
"""
