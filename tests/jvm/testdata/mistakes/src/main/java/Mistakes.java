import com.pulumi.k8spolicy.admissionregistration.v1.enums.Operation;
import com.pulumi.k8spolicy.admissionregistration.v1.inputs.ValidatingWebhookArgs;

class Mistakes {
    void mistakes(ValidatingWebhookArgs.Builder webhook) {
        webhook.timeoutSeconds(5);
        webhook.timeoutSeconds("5"); // error: no suitable method found for timeoutSeconds
        webhook.failurePolicy(Operation.Create); // error: no suitable method found for failurePolicy
        webhook.failurPolicy("Fail"); // error: cannot find symbol
    }
}
