import { mount } from "../ui/mount";
import { HomePage } from "./HomePage";

mount(<HomePage />);
