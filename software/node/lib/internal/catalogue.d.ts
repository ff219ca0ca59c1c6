/** The build writes this module. `functions` holds names with spaces between them. */
declare const catalogue: Record<string, [present: boolean, functions: string]>;
export = catalogue;
