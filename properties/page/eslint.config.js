import css from '@eslint/css';
import js from '@eslint/js';
import globals from 'globals';

const markupFromText = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'write']
  .map((property) => ({ property, message: 'Names must stay text.' }));

export default [
  {
    files: ['**/*.js'],
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
    rules: {
      ...js.configs.recommended.rules,
      eqeqeq: 'error',
      'max-lines-per-function': ['error', 80],
      'no-restricted-properties': ['error', ...markupFromText],
      'no-shadow': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['**/*.css'], language: 'css/css', plugins: { css }, rules: css.configs.recommended.rules },
];
