import { loadFont } from "../terminal/theme";
import { mount } from "../ui/mount";
import { ActorPage } from "./ActorPage";

await loadFont();
mount(<ActorPage />);
