// Prints, as JSON, what the Khronos validator says of each GLB file named.
const fs = require("fs");
const validator = require("gltf-validator");

const check = (file) => validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
Promise.all(process.argv.slice(2).map(check)).then((reports) => console.log(JSON.stringify(reports)));
