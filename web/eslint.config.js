// Paths are from the repository's root, where `npm run lint` runs ESLint.
import js from '@eslint/js';
import globals from 'globals';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: 'Names come from the host program: show them as text.',
}));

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
  // The model may use only what Node has too.
  { files: ['web/src/model/**/*.js'], languageOptions: { globals: globals['shared-node-browser'] } },
  // Tests hand functions to the browser.
  { files: ['tests/{cli,trace,web}/**/*.mjs'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
