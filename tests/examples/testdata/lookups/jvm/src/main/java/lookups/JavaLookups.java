package lookups;

import com.pulumi.Context;
import com.pulumi.k8spolicy.admissionregistration.v1.AdmissionregistrationFunctions;
import com.pulumi.k8spolicy.admissionregistration.v1.inputs.GetValidatingAdmissionPolicyArgs;
import com.pulumi.k8spolicy.core.v1.CoreFunctions;
import com.pulumi.k8spolicy.core.v1.inputs.GetConfigMapArgs;
import java.util.Map;

final class JavaLookups {
    static void export(Context ctx) {
        var present = CoreFunctions.getConfigMap(GetConfigMapArgs.builder().name("present").namespace("kube-public").build());
        var absent = AdmissionregistrationFunctions.getValidatingAdmissionPolicy(GetValidatingAdmissionPolicyArgs.builder().name("absent").build());
        var late = CoreFunctions.getConfigMap(GetConfigMapArgs.builder().name("late-java").waitSeconds(60).build());
        ctx.export("java", Map.of(
            "present", present.applyValue(result -> result.item().orElseThrow().data().get("limit")),
            "absent", absent.applyValue(result -> result.found()),
            "late", late.applyValue(result -> result.item().orElseThrow().metadata().orElseThrow().name().orElseThrow())));
    }
}
