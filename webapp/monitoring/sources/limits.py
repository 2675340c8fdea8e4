SILENT_SECONDS, TOTAL_SECONDS = 10, 20
MAX_BYTES = 30_000_000

TOO_LARGE = f"The picture is larger than {MAX_BYTES // 1_000_000} MB."
NO_ANSWER = "The camera gave no picture in time."
NO_CONNECTION = "No connection could be made. Check the address, the port and the network."
LOGIN_REFUSED = "The camera wants another user name or password."
