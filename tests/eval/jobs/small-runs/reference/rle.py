import itertools
import sys

print("".join(f"{sign}{len(list(run))}" for sign, run in itertools.groupby(sys.argv[1])))
