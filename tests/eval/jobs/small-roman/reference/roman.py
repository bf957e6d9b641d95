import sys

VALUES = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1]
SIGNS = "M CM D CD C XC L XL X IX V IV I".split()

number = int(sys.argv[1])
if not 1 <= number <= 3999:
    sys.exit("The number must be from 1 to 3999.")
numeral = ""
for value, sign in zip(VALUES, SIGNS):
    count, number = divmod(number, value)
    numeral += sign * count
print(numeral)
