package names

// The lists have been through [fold], and have a space on both sides of every word. A parameter of format 1 stores no
// tokens, so reservedTypes decides what its resources are called: a new word must not apply to such a package.
const (
	// keywords cannot be a package or a namespace in at least one SDK language.
	keywords = " abstract and any as assert async await bool boolean break byte case catch chan char class const" +
		" continue debugger def default defer del delete do double elif else enum error eval except exec export" +
		" extends fallthrough false final finally float for from fun func function global go goto if implements" +
		" import in init instanceof int interface is lambda let long main map native new nil nonlocal not null" +
		" object or package pass print private protected public raise range return select short static strictfp" +
		" string struct super switch synchronized this throw throws transient true try type typealias typeof val" +
		" var void volatile when while with yield arguments "

	// reservedModules are folders and imports that SDKs have of their own, or that build tools treat specially.
	reservedModules = " bin build builtins config context enums errors exports fmt index inputs internal java kotlin module" +
		" outputs provider pulumi reflect require semver sys target testdata types typing utilities vendor warnings "

	// reservedTypes are what generated code takes from its language or from Pulumi, and the files beside it.
	reservedTypes = " alias any array boolean builder class codegen customresource customresourceoptions customtype" +
		" deprecated doc double either enum enums enumtype export false import index init input inputs int integer" +
		" list long map mapping module none nullable object objects optional output outputs override pair pulumi" +
		" pulumienums pulumitypes resource resourcetype sequence string stringjoiner system true union unit" +
		" utilities kubernetesresource missingrequiredpropertyexception notrequired typealias typeddict "

	// reservedProperties are members of every object in JavaScript, of Go's outputs and of C#'s arguments.
	reservedProperties = " pulumi constructor hasownproperty isprototypeof propertyisenumerable tolocalestring" +
		" tostring valueof elem elementtype outputstate applyt applytwithcontext empty "

	// reservedOnResources are members of resource classes, and parameters of their constructors.
	reservedOnResources = " id urn get getprovider opts resourcename customresourcestate idfuture "

	// javaClasses are not folded. A field with exactly such a name would hide the class.
	javaClasses = " Alias Codegen CustomResourceOptions Either List Map Objects Optional Output Overloads Utilities "

	// publishedPackages are not folded either. They are Pulumi packages whose makers are likely to have CRDs too.
	publishedPackages = " aiven akamai alicloud argocd artifactory auth0 aws aws-native awsx azure azure-native azuread civo" +
		" cloudflare command confluentcloud consul databricks datadog digitalocean docker dynatrace ec eks elasticstack" +
		" f5bigip fastly flux gcp github gitlab google-native grafana harbor harness hcloud hcp ibm kafka keycloak kong" +
		" linode minio mongodbatlas mysql newrelic ngrok nomad oci okta onepassword openstack ovh pagerduty postgresql" +
		" rabbitmq rancher2 random scaleway snowflake splunk spotinst sumologic tailscale talos temporal time tls vault vsphere "
)
