// Compiles every *.wgsl in some folders with Tint, Chrome's shader compiler, which is stricter than wgpu's.
//
//     node .ci/tint.mjs FOLDER...
//
// It needs no GPU. `.ci/run` installs npm's `webgpu` package, which holds Tint, in target/tint.

import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

function shadersIn(folder) {
    const names = readdirSync(folder).filter((name) => name.endsWith(".wgsl"));
    if (names.length === 0) {
        throw new Error(`${folder} holds no .wgsl file`);
    }
    return names.sort().map((name) => join(folder, name));
}

async function loadDawn() {
    const installed = createRequire(new URL("../target/tint/", import.meta.url)).resolve("webgpu");
    const { create } = await import(pathToFileURL(installed));
    return create(["backend=null"]);
}

// Prints what Tint says of a file, and returns whether it is valid.
async function compile(device, path) {
    // The scope keeps Dawn from printing each error a second time.
    device.pushErrorScope("validation");
    const module = device.createShaderModule({ code: readFileSync(path, "utf8") });
    const error = await device.popErrorScope();
    const { messages } = await module.getCompilationInfo();
    for (const { lineNum, linePos, type, message } of messages) {
        console.error(`${path}:${lineNum}:${linePos}: ${type}: ${message}`);
    }
    if (error && !messages.some(({ type }) => type === "error")) {
        console.error(`${path}: error: ${error.message}`);
    }
    return !error;
}

async function main(folders) {
    if (folders.length === 0) {
        throw new Error("name at least one folder of .wgsl files");
    }
    const paths = folders.flatMap(shadersIn);
    // Dawn shuts down when this object is collected, so it has to outlive the device.
    globalThis.dawn = await loadDawn();
    // The device asks for no optional feature, so a shader that needs one, such as f16, is refused.
    const device = await (await globalThis.dawn.requestAdapter()).requestDevice();
    let valid = 0;
    for (const path of paths) {
        valid += (await compile(device, path)) ? 1 : 0;
    }
    console.log(`Tint accepts ${valid} of ${paths.length} shaders.`);
    return valid === paths.length;
}

const passed = await main(process.argv.slice(2)).catch((error) => console.error(`error: ${error.message}`));
// A live Dawn would keep Node running.
process.exit(passed ? 0 : 1);
