import { createServer } from 'node:http';
import net from 'node:net';
import { Worker } from 'node:worker_threads';

for (const use of [() => createServer(), () => net.createServer(), () => new Worker('./absent.js')]) {
  try {
    use();
  } catch (error) {
    console.log(String(error));
  }
}
