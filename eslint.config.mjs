import eslint from "@eslint/js";
import typescript from "typescript-eslint";

export default [
    { ignores: ["sdk/", "**/bin/", "dist/", ".tools/"] },
    eslint.configs.recommended,
    ...typescript.configs.recommended,
];
