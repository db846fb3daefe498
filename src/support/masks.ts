type Mask = (text: string) => string;

/**
 * The mask of each `Secrets` in this process, for the text of a crash. The list is on the global object, because the
 * launcher and the lazily loaded code each hold a copy of this module.
 */
export const MASKS = ((globalThis as Record<symbol, Mask[] | undefined>)[Symbol.for('tf-heal.masks')] ??= []);
