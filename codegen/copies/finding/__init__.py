"""`kfork codegen copies find`: discovering the copies that a project has, and declaring them.

`survey` gathers the copies: `requirements` says which modules to search, and `matching` finds each file's source.
`adopting` gives one its base and, by `inferring`, its declaration. `globbing` joins those, and `declaring` writes them.
"""
