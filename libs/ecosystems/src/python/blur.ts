import type { Blur } from '../hollow/language.ts';
import { beforeCode } from './loading.ts';

/** Objects with behaviour stay whole, so that a test can go on to call them. */
const supportFor = (isOther: boolean, callers: string[]) => `def hollow_blur(value):
    from builtins import dict, float, int, len, list, str, tuple, type
    import os, sys
    def other(each):
        if type(each) in (list, tuple):
            return type(each)([other(each[0]) if each else None] * (len(each) + 1))
        if type(each) is dict:
            return {key: other(inner) for key, inner in each.items()}
        return {int: 7919, float: 7919.5, str: "hollow"}.get(type(each))
    caller = sys._getframe(1).f_back
    if not caller or os.path.basename(caller.f_code.co_filename) not in ${JSON.stringify([...callers, '<string>'])}:
        return value
    if type(value) not in (int, float, str, list, tuple, dict, type(True)):
        return value
    return ${isOther ? 'other(value)' : 'None'}
`;

export const blur: Blur = {
  returned: (node) =>
    node.is('return_statement') ? node.named[0] : node.is('lambda') ? node.get('body') : undefined,
  support: (root, how, callers) => beforeCode(root, supportFor(how === 'otherValue', callers)),
};
