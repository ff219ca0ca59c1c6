import { skipToken, useQuery } from "@tanstack/react-query";
import { refreshVMs, vmQuery } from "../client/queries";
import type { Place } from "../files/folder";
import { announce, attempt } from "../ui/Toasts";

/** The API hosts of the model providers that Pi can use with a key. */
export const providerHosts = [
  "api.anthropic.com",
  "api.cerebras.ai",
  "api.deepseek.com",
  "api.groq.com",
  "api.mistral.ai",
  "api.openai.com",
  "api.x.ai",
  "generativelanguage.googleapis.com",
  "openrouter.ai",
];

/** The one click that lets Pi reach its models. There is none once they are allowed. */
export function useAllowProviders(place: Place | undefined): (() => void) | undefined {
  const { data } = useQuery(place ? vmQuery(place.client, place.vm) : { queryKey: ["vms"], queryFn: skipToken });
  if (!place || !data || providerHosts.every((host) => data.allowedHosts.includes(host))) return undefined;
  return () =>
    attempt("Could not allow the providers", async () => {
      await place.client.updateVM({ vm: place.vm, allowHosts: providerHosts });
      await refreshVMs();
      announce("This VM can now reach the model providers");
    });
}
