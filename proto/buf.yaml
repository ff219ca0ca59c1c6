version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Stubs and messages are separate Go packages.
    - PACKAGE_SAME_GO_PACKAGE
    # Calls return the resource itself: VM, Shell, Share, ShellFrame.
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore_only:
    COMMENT_FIELD:
      - dormouse/checkpoint
