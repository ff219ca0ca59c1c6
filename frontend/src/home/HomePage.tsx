import { AppWindow, ArrowRight, Server } from "lucide-react";

const modes = [
  {
    href: "actor.html",
    icon: Server,
    title: "On the server",
    text: "Each VM is a durable actor, whose files and running programs outlive this page and the server itself.",
  },
  {
    href: "browser.html",
    icon: AppWindow,
    title: "In this tab",
    text: "The same VM runs inside your browser with no server, and lasts until you close it or download it.",
  },
];

/** The choice of where a VM runs. */
export function HomePage() {
  return (
    <main className="home">
      <img src="favicon.svg" alt="" />
      <h1>Dormouse</h1>
      <p>Small Linux-like VMs with real Bash, Git, Vim and Pi. Choose where yours runs.</p>
      <nav aria-label="Modes">
        {modes.map(({ href, icon: Icon, title, text }) => (
          <a key={href} href={href}>
            <Icon />
            <h2>
              {title} <ArrowRight />
            </h2>
            <p>{text}</p>
          </a>
        ))}
      </nav>
    </main>
  );
}
