import { missingFeatures } from "../tab/features";
import { loadFont } from "../terminal/theme";
import { mount } from "../ui/mount";
import { Placeholder } from "../ui/Placeholder";
import { BrowserPage } from "./BrowserPage";
import { startMachines } from "./machines";

const missing = missingFeatures();
if (missing.length > 0) {
  const text = `It lacks ${new Intl.ListFormat("en").format(missing)}. A current Chrome, Firefox or Safari has all that is needed.`;
  mount(<Placeholder title="This browser cannot run a VM" text={text} />);
} else {
  const machines = startMachines();
  await loadFont();
  mount(<BrowserPage machines={machines} />);
}
