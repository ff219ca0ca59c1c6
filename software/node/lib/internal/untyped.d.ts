// The npm packages that come without types.
declare module "@formatjs/*";
declare module "@pkgjs/parseargs";
declare module "@ungap/structured-clone";
declare module "assert/*";
declare module "core-js-pure/*";
declare module "events/*";
declare module "readable-stream/*";
declare module "string_decoder/*";
