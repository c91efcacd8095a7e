package program;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static program.MocksKt.read;

import com.pulumi.core.Output;
import com.pulumi.k8spolicy.admissionregistration.v1.ValidatingWebhookConfiguration;
import com.pulumi.k8spolicy.admissionregistration.v1.enums.Operation;
import com.pulumi.k8spolicy.admissionregistration.v1.inputs.RuleWithOperationsArgs;
import com.pulumi.oddthings.odd.v1.inputs.WidgetSpecArgs;
import com.pulumi.oddthings.wide.v1.Wide;
import com.pulumi.test.PulumiTest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JavaSdkTest {
    @Test
    void unknownFieldsAndEnumValuesAreTolerated() {
        var webhook = Map.of("name", "a", "failurePolicy", "Retry", "newer", Map.of("b", 1));
        var read = read(Map.of("webhooks", List.of(webhook), "newer", true),
            () -> ValidatingWebhookConfiguration.get("guard", Output.of("guard"), null).webhooks());
        assertEquals("a", read.get(0).name());
        assertEquals(Optional.of("Retry"), read.get(0).failurePolicy());
    }

    @Test
    void aListTakesStringsEnumsAndOutputs() {
        var want = List.of("CREATE", "*");
        for (var rule : List.of(
            RuleWithOperationsArgs.builder().operations("CREATE", "*"),
            RuleWithOperationsArgs.builder().operations(Operation.Create, Operation.All),
            RuleWithOperationsArgs.builder().operations(want),
            RuleWithOperationsArgs.builder().operations(Output.of(want)))) {
            assertEquals(want, PulumiTest.extractValue(rule.build().operations().orElseThrow()));
        }
    }

    @Test
    void longsBeyondTheExactRangeAreRefused() {
        var beyond = (1L << 53) + 1;
        var error = assertThrows(IllegalArgumentException.class, () -> WidgetSpecArgs.builder().wait_(beyond));
        assertTrue(error.getMessage().startsWith("wait is beyond 2^53"), error.getMessage());
        assertThrows(IllegalArgumentException.class, () -> WidgetSpecArgs.builder().sizes(1, -beyond));
        assertThrows(IllegalArgumentException.class, () -> WidgetSpecArgs.builder().memory(beyond));
    }

    @Test
    void aTypeWith300FieldsLoads() {
        var spec = read(Map.of("spec", Map.of("f299", "last")), () -> new Wide("w").spec());
        assertEquals(Optional.of("last"), spec.f299());
    }
}
