package wire

import (
	"errors"
	"strconv"
)

// Error codes of JSON-RPC and of MCP 2026-07-28.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeMethodNotFound     = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeHeaderMismatch     = -32020
	CodeMissingCapability  = -32021
	CodeUnsupportedVersion = -32022
)

// Keys of _meta in MCP 2026-07-28.
const (
	MetaVersion      = "io.modelcontextprotocol/protocolVersion"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaClient       = "io.modelcontextprotocol/clientInfo"
	MetaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// The builders take ids, params, results and error objects as JSON text.

// Request returns a request. Empty params are left out.
func Request(id, method, params string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"method":` + Quote(method) + paramsMember(params) + `}`
}

// Notification returns a notification. Empty params are left out.
func Notification(method, params string) string {
	return `{"jsonrpc":"2.0","method":` + Quote(method) + paramsMember(params) + `}`
}

func paramsMember(params string) string {
	if params == "" {
		return ""
	}
	return `,"params":` + params
}

// Cancellation returns the notification that withdraws request id.
func Cancellation(id string) string {
	return Notification("notifications/cancelled", `{"requestId":`+id+`}`)
}

// Result returns a successful response.
func Result(id, result string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"result":` + result + `}`
}

// ErrorObject returns the "error" member of a response.
func ErrorObject(code int, message string) string {
	return `{"code":` + strconv.Itoa(code) + `,"message":` + Quote(message) + `}`
}

// Failure returns a response with the given error object. An empty id is null.
func Failure(id, object string) string {
	if id == "" {
		id = "null"
	}
	return `{"jsonrpc":"2.0","id":` + id + `,"error":` + object + `}`
}

// Error returns an error response of ours, marked so that a reader can tell it
// from the server's.
func Error(id string, code int, message string) string {
	return Failure(id, ErrorObject(code, "mcpnap: "+message))
}

// Rejection returns the response to a message that Parse or a Reader refused.
func Rejection(m Message, err error) string {
	if errors.Is(err, errNotJSON) {
		return Error("", CodeParse, err.Error())
	}
	return Error(m.ID.Raw, CodeInvalidRequest, err.Error())
}
