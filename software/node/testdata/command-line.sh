run() { "$@" 2>stderr; echo "status $?"; }
run node -p '1 + 1'
run node -p 'process.argv.slice(1)' a -- b
run node -e 'console.log(path.basename("/a/b"), typeof require, process.execArgv.length)'
run node --eval='process.exit(7); console.log("never")'
run node --input-type=module -e 'console.log(await import("os").then((os) => os.EOL.length))'
run node -e 'throw new RangeError("named")'; grep -c '^RangeError: named' stderr
run node -e 'Promise.reject(new Error("rejected"))'; grep -c '^Error: rejected' stderr
run node --input-type=module -e 'throw new Error("in a module")'; grep -c '^Error: in a module' stderr
run node --input-type=module -e 'await new Promise(() => {})'
run node -e 'syntax error'; grep -c '^SyntaxError' stderr
run node none.js; grep -c 'Error: Cannot find module' stderr
run node --no-such-option; cat stderr
echo 'console.log("from stdin")' | run node
echo 'globalThis.x = 5' >pre.js && run node -r ./pre.js -p x
printf 'a\nb\n' | run node -p 'fs.readFileSync(0, "utf8").length'
seq 50000 | run node -e 'let n = 0; readline.createInterface({input: process.stdin}).on("line", () => n++).on("close", () => console.log(n))'
seq 50000 | node -e 'process.stdin.pipe(process.stdout)' | cksum
node -e 'for (let i = 0; i < 20000; i++) console.log(i)' | head -1
A='é=1' run node -p 'process.env.B = 2, [process.env.A, process.env.B, process.env.C]'
printf '#!/usr/bin/env node\nconsole.log(process.argv.slice(2))' >script && chmod +x script && run ./script x
run node -p 'crypto.createHash("md5").update("a").digest("hex")'

echo 'console.log("ran")' >good.js && echo 'let x = ;' >bad.js
echo 'import "./none.js"; console.log("ran") // last' >good.mjs && echo 'console.log("ran"); export x' >bad.mjs
for file in good.js bad.js good.mjs bad.mjs; do run node --check $file; done
run node -c <good.js
printf '# saved on Windows\r\nA=file\r\nB="x y"\r\nexport C=first\r\n' >one.env && echo C=last >two.env
A=shell run node --env-file one.env --env-file=two.env -p '[process.env.A, process.env.B, process.env.C]'
echo 'await 0; console.log("imported")' >pre.mjs && run node --import ./pre.mjs good.js
NODE_OPTIONS='--max-old-space-size=4096 -r "./good.js"' run node --stack-size=2000 -p 2
# shellcheck disable=SC2016 # The backticks are JavaScript.
printf '#!/usr/bin/env node\r\nimport "os"\r\nconsole.log(`a\r\nb`.length)\r\n' >crlf.mjs && run node crlf.mjs
