// scripts/check sets NODE_PATH to where it installs these.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  { languageOptions: { sourceType: "script", globals: globals.browser } },
];
