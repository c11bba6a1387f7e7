"""The map's own worker processes, which loky starts.

stock      processes between calls
team       those that one call has borrowed; each is a `member`, which holds chunks
process    the parent's end of a `worker`, which it reaches by a `channel`
claims     taking tasks back, through shared memory
arrays     large arrays, through files in memory
janitor    ends what the script leaves behind
"""
