/** The name and the mouse, which lead back to the choice of mode. */
export function Brand() {
  return (
    <a className="brand" href="./" aria-label="Dormouse">
      <img src="favicon.svg" alt="" />
      <span>Dormouse</span>
    </a>
  );
}
