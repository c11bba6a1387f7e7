"""The map's own worker processes, which loky starts.

stock      processes between calls          team      those that one call has borrowed
process    the parent's end of a worker     worker    what runs in it
claims     taking tasks back                arrays    large arrays, through files in memory
janitor    ends what the script leaves behind
"""
