/** The API hosts of the model providers that Pi can use with a key. One click puts them on a VM's allow-list. */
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
