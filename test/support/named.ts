export const named = (prefix: string, length: number, first = 0) =>
  Array.from({ length }, (_, index) => `${prefix}-${first + index}`);
