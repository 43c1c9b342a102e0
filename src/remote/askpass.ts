import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { quote } from './shell.js';

const CLIENT =
  'const s=require("net").connect(process.argv[1]);s.end(process.argv[2]);s.pipe(process.stdout);' +
  's.on("close",()=>{process.exitCode=s.bytesRead?0:1})';

/**
 * Gives OpenSSH a password through SSH_ASKPASS while `work` runs. It travels over a socket in a private
 * folder, so it is in no file, argument or environment.
 */
export async function withAskpass<T>(
  prefix: string,
  answer: (prompt: string) => string | undefined,
  work: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const [program, socket] = [`${prefix}.ask`, `${prefix}.pw`];
  const command = [process.execPath, '-e', CLIENT, socket].map(quote).join(' ');
  await writeFile(program, `#!/bin/sh\nexec ${command} "$1"\n`, { mode: 0o700 });
  const server = createServer({ allowHalfOpen: true }, (client) => {
    client.on('error', () => {});
    client.once('data', (prompt) => {
      const password = answer(prompt.toString());
      client.end(password === undefined ? '' : `${password}\n`);
    });
  });
  await once(server.listen(socket), 'listening');
  try {
    // OpenSSH before 8.4 knows no SSH_ASKPASS_REQUIRE, and asks only when it believes in a display.
    return await work({ SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: 'force', DISPLAY: process.env.DISPLAY ?? ':0' });
  } finally {
    server.close();
  }
}
