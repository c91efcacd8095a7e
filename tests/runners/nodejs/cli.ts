// Runs "pulumi up" or "pulumi preview" with any flags, and stands in for the Node.js language host.
// Usage: cli.js PULUMI ARGUMENT...   (in a project that is compiled into bin/)
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import * as path from "node:path";
import type * as Grpc from "@grpc/grpc-js";

// The server must be that of the program's own @pulumi/pulumi. It is the one behind the Automation API's inline mode.
const entry = path.resolve("bin", "index.js");
const load = createRequire(entry);
const grpc = createRequire(load.resolve("@pulumi/pulumi"))("@grpc/grpc-js") as typeof Grpc;
const { LanguageRuntimeService } = load("@pulumi/pulumi/proto/language_grpc_pb") as { LanguageRuntimeService: Grpc.ServiceDefinition };
const { LanguageServer } = load("@pulumi/pulumi/automation/server") as {
    LanguageServer: new (program: () => Promise<unknown>) => Grpc.UntypedServiceImplementation;
};

// "pulumi up" runs the program twice: for its preview, and for the update.
async function program(): Promise<unknown> {
    delete load.cache[entry];
    return { ...load(entry) };
}

const server = new grpc.Server();
server.addService(LanguageRuntimeService, new LanguageServer(program));
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    const [pulumi, ...args] = process.argv.slice(2);
    spawn(pulumi, [...args, `--client=127.0.0.1:${port}`], { stdio: "inherit" }).on("exit", (status) => process.exit(status ?? 1));
});
