// What a path alone says about a file.

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|html?|s?css|less|pyi?|go|rs|java|kts?|scala|[ch](pp|xx)?|cc|cs|rb|php|swift|m|dart|exs?|lua|r|pl|sh|bash|sql|proto|graphql|tf)$/i;

const TEST_DATA =
  /(^|\/)(tests?|__tests__|specs?|e2e|testdata|fixtures|__fixtures__)\/|(^|\/)\.env\.(test|testing|ci)$/;

export const isSourceFile = (path: string) => SOURCE.test(path);

export const isTestData = (path: string) => TEST_DATA.test(path);
