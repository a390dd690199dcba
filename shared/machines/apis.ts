import { machineqMachineApi, openStackMachineApi } from './cluster-api/api.ts';
import type { MachineApi } from './machine-api.ts';
import { openShiftApi } from './openshift/api.ts';

/** What `--api` can be, and the kinds that each choice serves. */
export const API_CHOICES = {
  openshift: [openShiftApi],
  'cluster-api': [openStackMachineApi, machineqMachineApi],
  /** For beside a running CAPO, whose own kind must then be left alone. */
  machineq: [machineqMachineApi],
} as const satisfies Record<string, readonly MachineApi[]>;

export type ApiChoice = keyof typeof API_CHOICES;
