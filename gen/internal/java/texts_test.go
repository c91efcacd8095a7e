package java

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextStaysText(t *testing.T) {
	var held texts
	source := "    /**\n     * @return " + held.comment("*/* <a>\n\\u002a/ $1$\n@deprecated") + "\n     */\n    A(\"" + held.literal("$0$\U000e0001") + "\")"
	assert.Equal(t, `    /**
     * @return *&#47;* &lt;a&gt;
     * &#92;u002a/ $1$
     * &#64;deprecated
     */
    A("$0$\udb40\udc01")`, string(held.restore([]byte(source))))
}
