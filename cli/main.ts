#!/usr/bin/env node
import { guardOutput } from './output.ts';
import { runProgram } from './program.ts';

guardOutput();
process.exitCode = await runProgram(process.argv);
