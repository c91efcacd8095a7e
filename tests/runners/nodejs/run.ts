// Runs the compiled project in the working directory through the Automation API, which needs no language host.
// Usage: run.js up|preview|save-preview STACK [POLICY_PACK...]
// save-preview writes the output of `pulumi preview --json --show-sames` to preview.json.
import { writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import * as path from "node:path";
import { CommandError, LocalWorkspace } from "@pulumi/pulumi/automation";

async function main([verb, stackName, ...policyPacks]: string[]): Promise<void> {
    const workDir = process.cwd();
    const project = await (await LocalWorkspace.create({ workDir })).projectSettings();
    const program = async (): Promise<Record<string, unknown>> => ({
        ...createRequire(__filename)(path.join(workDir, "bin", "index.js")),
    });
    const stack = await LocalWorkspace.selectStack(
        { stackName, projectName: project.name, program },
        { workDir, projectSettings: project },
    );
    const print = (text: string): void => void process.stdout.write(text);
    const options = { policyPacks, onOutput: print, onError: print };
    try {
        if (verb === "save-preview") {
            // The Automation API has no options for these flags.
            stack.workspace.serializeArgsForOp = () => Promise.resolve(["--json", "--show-sames"]);
            await writeFile("preview.json", (await stack.preview({ policyPacks, onError: print })).stdout);
        } else {
            await (verb === "up" ? stack.up(options) : stack.preview(options));
        }
    } catch (error) {
        // A failed command's message repeats all that it has printed.
        if (!(error instanceof CommandError)) throw error;
        process.exitCode = 1;
    }
}

void main(process.argv.slice(2));
