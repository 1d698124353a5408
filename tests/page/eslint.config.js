import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // The page's scripts share one scope. The type check sees across them, and this does not.
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "no-eval": "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text: build elements with el().",
        })),
      ],
    },
  },
  { files: ["report/**/*.js"], languageOptions: { sourceType: "script" } },
];
