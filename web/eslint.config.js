// Paths are from the repository's root, where `npm run lint` runs ESLint.
import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: 'Names come from the host program: show them as text.',
}));

/** The file that declares each top-level name. */
const declaredIn = new Map();

/** The build joins the modules, so they share one scope. */
const joinable = {
  create: ({ filename, sourceCode, report }) => ({
    Program(program) {
      for (const { name, defs: [{ type, node }] } of sourceCode.scopeManager.acquire(program, true).variables) {
        if (type === 'ImportBinding') {
          if (node.imported?.name !== name) report({ node, message: `Import ${name} under its own name.` });
          continue;
        }
        const other = name in globals.browser ? 'the browser' : declaredIn.get(name) ?? filename;
        if (other === filename) declaredIn.set(name, filename);
        else report({ node, message: `${name} is declared by ${other} too.` });
      }
    },
  }),
};

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', 120],
      'max-lines': ['error', 400],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['web/src/**/*.js'],
    ignores: ['web/src/model/**'],
    languageOptions: { globals: globals.browser },
    rules: { 'no-restricted-properties': ['error', ...markup] },
  },
  { files: ['web/src/**/*.js'], plugins: { page: { rules: { joinable } } }, rules: { 'page/joinable': 'error' } },
  // The model may use only what Node has too.
  { files: ['web/src/model/**/*.js'], languageOptions: { globals: globals['shared-node-browser'] } },
  // Tests hand functions to the browser.
  { files: ['tests/{cli,trace,web}/**/*.mjs'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
