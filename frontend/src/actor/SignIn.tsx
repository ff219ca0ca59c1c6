import { type FormEvent, useState } from "react";
import { parseToken, signIn } from "../client/token";
import { Failure } from "../ui/Failure";
import { Placeholder } from "../ui/Placeholder";

/** Asks for the server's token. `refused` says that the last one did not work. */
export function SignIn({ refused }: { refused?: boolean }) {
  const [text, setText] = useState("");
  const [mistake, setMistake] = useState<string>();
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const token = parseToken(text);
    setMistake(token ? undefined : "That is not a token: it has characters that no token has.");
    if (token) signIn(token);
  };
  return (
    <Placeholder
      title="Sign in"
      text={
        <>
          Open the link that <code>dormouse serve</code> printed, or paste it here. Its token stays in this browser.
        </>
      }
    >
      <form className="sign-in" onSubmit={submit}>
        <div className="row">
          <input
            autoFocus
            required
            type="password"
            autoComplete="off"
            aria-label="Link or token"
            placeholder="Link or token"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <button className="primary">Sign in</button>
        </div>
        <Failure error={mistake ?? (refused && "The server does not accept that token.")} />
        <a href="browser.html">Or run a VM in this tab, with no server</a>
      </form>
    </Placeholder>
  );
}
