"""Reading votes, in three steps, and writing tables.

`sources` turns bytes into a table. `exports` knows a tool's table by its signature. `layouts`
weighs the ways to read any other. The cells that they find become `Votes` in `normalise`.
"""
