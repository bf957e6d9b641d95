import sys

numbers = [int(line) for line in sys.stdin if line.strip()]
print(f"min={min(numbers)} max={max(numbers)} mean={sum(numbers) / len(numbers):.2f}")
