import { expect, test } from 'vitest';
import { definitionsIn, withoutComments } from './definitions.ts';

test.each([
  [
    'a.py',
    'class Cart:\n    """\n    class Not\n    """\n    async def total(self):\n    def __len__(self):',
  ],
  [
    'a.ts',
    "import {\n  type Other,\n} from 'b';\nexport class Cart {\n  total(): number {\n  if (a) {\n// class Not",
  ],
  ['a.js', 'exports.Cart = Cart;\ncart.total = function () {};'],
  ['a.go', 'type Cart struct {\n}\nfunc (c *Cart) total() int {'],
  ['a.rs', 'pub(crate) struct Cart;\nimpl Cart {\n    pub const fn total(&self) {}'],
  ['A.java', 'public final class Cart {\n    public List<Long> total(int a) {'],
  ['a.c', 'struct Cart {\n};\nstatic int *total(struct Cart *cart)\n{\n    other(1);'],
  ['a.rb', 'class Cart\n  def self.total\n'],
])('finds the type and the function in %s', (path, text) => {
  expect(definitionsIn(path, withoutComments(text)).map(({ name }) => name)).toEqual(['Cart', 'total']);
});
