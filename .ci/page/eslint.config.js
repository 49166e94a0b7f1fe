// Run from the top of the checkout, by .ci/lint.
import typescript from "typescript-eslint";

export default typescript.config({
    files: ["**/*.ts"],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
    rules: {
        "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
        eqeqeq: "error",
        "max-len": ["error", 100],
        // Outside text must stay text.
        "no-restricted-properties": [
            "error",
            ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
        ],
    },
}, {
    files: ["**/*.js"],
    extends: [typescript.configs.strict],
});
