/* The native methods of Natives.java. */

#define CLASS Natives
#include "natives.h"

static JavaVM *vm;

static jint triple(JNIEnv *env, jclass self, jint value) {
    return JNI(IsSameObject, self, JNI(FindClass, "Natives")) ? 3 * value : -1;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env = reserved;
    vm = loading;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    JNINativeMethod method = {"registered", "(I)I", (void *)triple};
    return JNI(RegisterNatives, JNI(FindClass, "Natives"), &method, 1) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}

static jstring join(JNIEnv *env, jstring first, jstring second) {
    return JNI(CallObjectMethod, first, JNI(GetMethodID, JNI(GetObjectClass, first), "concat", "(" STRING ")" STRING),
               second);
}

NATIVE(jdouble, spill, jbyte a, jfloat b, jshort c, jdouble d, jchar e, jfloat f, jint g, jdouble h, jlong i, jfloat j,
       jboolean k, jdouble l, jstring m, jfloat n, jint o, jdouble p, jlong q, jfloat r, jobject absent) {
    collect(env);
    double values[] = {a, b, c, d, e, f, g, h, i, j, k, l, JNI(GetStringLength, m), n, o, p, q, r, absent == NULL};
    double sum = 0;
    for (size_t index = 0; index < sizeof values / sizeof *values; index++) sum = 2 * sum + values[index];
    return sum;
}

NATIVE(jbyte, narrow, jint value) { return (jbyte)value; }
NATIVE(jint, over_1loaded__I, jint value) { return -value; }
NATIVE(jint, over_1loaded___3Ljava_lang_String_2, jobjectArray values) { return JNI(GetArrayLength, values); }

NATIVE(void, changeFields) {
    jclass own = JNI(GetObjectClass, self);
#define INCREMENT(Type, name, descriptor)                                                                              \
    JNI(Set##Type##Field, self, JNI(GetFieldID, own, name, descriptor),                                                \
        JNI(Get##Type##Field, self, JNI(GetFieldID, own, name, descriptor)) + 1)
    INCREMENT(Boolean, "flag", "Z");
    INCREMENT(Byte, "tiny", "B");
    INCREMENT(Char, "letter", "C");
    INCREMENT(Short, "small", "S");
    INCREMENT(Long, "large", "J");
    INCREMENT(Float, "single", "F");
    INCREMENT(Double, "precise", "D");
    JNI(SetObjectField, self, JNI(GetFieldID, own, "link", "Ljava/lang/Object;"), self);
    jfieldID counter = JNI(GetStaticFieldID, own, "counter", "I"), label = JNI(GetStaticFieldID, own, "label", STRING);
    JNI(SetStaticIntField, own, counter, 2 * JNI(GetStaticIntField, own, counter));
    JNI(SetStaticObjectField, own, label,
        join(env, JNI(GetStaticObjectField, own, label), JNI(NewStringUTF, " and after")));
}

NATIVE(jstring, callBack) {
    jmethodID many = JNI(GetStaticMethodID, self, "many", "(BFSDCFIDJFZD" STRING "FDF)" STRING);
    jfloat half = JNI(CallStaticFloatMethod, self, JNI(GetStaticMethodID, self, "half", "(F)F"), 5.0f);
    jstring text = JNI(NewStringUTF, "text");
    jstring variadic = JNI(CallStaticObjectMethod, self, many, -1, half, -3, 4.0, 'e', 6.0f, 7, 8.0, (jlong)9 << 33,
                           10.0f, JNI_TRUE, 12.0, text, 14.0f, 15.0, 16.0f);
    jvalue values[] = {{.b = -1}, {.f = 2},  {.s = -3},        {.d = 4},  {.c = 'e'},  {.f = 6},  {.i = 7},  {.d = 8},
                       {.j = -9}, {.f = 10}, {.z = JNI_FALSE}, {.d = 12}, {.l = text}, {.f = 14}, {.d = 15}, {.f = 16}};
    return join(env, variadic, JNI(CallStaticObjectMethodA, self, many, values));
}

NATIVE(jstring, construct) {
    jclass derived = JNI(FindClass, "Natives$Derived"), base = JNI(GetSuperclass, derived);
    jobject object = JNI(NewObject, derived, JNI(GetMethodID, derived, "<init>", "(IF)V"), 3, 0.25f);
    jmethodID describe = JNI(GetMethodID, base, "describe", "()" STRING);
    if (!JNI(IsInstanceOf, object, base) || JNI(IsAssignableFrom, base, derived)) return NULL;
    jstring blank = JNI(CallObjectMethod, JNI(AllocObject, derived), describe);
    return join(
        env,
        join(env, JNI(CallObjectMethod, object, describe), JNI(CallNonvirtualObjectMethod, object, base, describe)),
        blank);
}

NATIVE(jstring, reverse, jstring text) {
    jchar reversed[16];
    jsize length = JNI(GetStringLength, text);
    const jchar *chars = JNI(GetStringChars, text, NULL);
    for (jsize index = 1; index < length; index++) reversed[index] = chars[length - 1 - index];
    JNI(ReleaseStringChars, text, chars);
    JNI(GetStringRegion, text, length - 1, 1, reversed);
    return JNI(NewString, reversed, length);
}

NATIVE(jstring, utf, jstring text) {
    char part[16], whole[64];
    const char *chars = JNI(GetStringUTFChars, text, NULL);
    JNI(GetStringUTFRegion, text, 1, 2, part);
    snprintf(whole, sizeof whole, "%s|%s|%d", chars, part, JNI(GetStringUTFLength, text));
    JNI(ReleaseStringUTFChars, text, chars);
    return JNI(NewStringUTF, whole);
}

NATIVE(jintArray, arrays, jintArray values) {
    jint middle[2], *elements = JNI(GetIntArrayElements, values, NULL);
    elements[1] = 20;
    collect(env);
    JNI(ReleaseIntArrayElements, values, elements, JNI_COMMIT);
    elements[2] = 30;
    JNI(ReleaseIntArrayElements, values, elements, JNI_ABORT);
    JNI(GetIntArrayRegion, values, 1, 2, middle);
    jintArray result = JNI(NewIntArray, 3);
    JNI(SetIntArrayRegion, result, 1, 2, middle);
    return result;
}

NATIVE(void, addCritically, jdoubleArray from, jdoubleArray to) {
    jsize length = JNI(GetArrayLength, from);
    jdouble *source = JNI(GetPrimitiveArrayCritical, from, NULL), *target = JNI(GetPrimitiveArrayCritical, to, NULL);
    for (jsize index = 0; index < length; index++) target[index] += source[index];
    JNI(ReleasePrimitiveArrayCritical, to, target, 0);
    JNI(ReleasePrimitiveArrayCritical, from, source, JNI_ABORT);
}

NATIVE(void, fail, jint how) {
    jbyte bytes[4];
    jobjectArray strings = JNI(NewObjectArray, 2, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, "initial"));
    switch (how) {
    case 0: JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalArgumentException"), "from C"); break;
    case 1: JNI(FindClass, "no/Such"); break;
    case 2: JNI(GetMethodID, self, "half", "(F)F"); break;
    case 3: JNI(GetByteArrayRegion, JNI(NewByteArray, 3), 1, 3, bytes); break;
    case 4: JNI(GetObjectArrayElement, strings, 2); break;
    case 5: JNI(SetObjectArrayElement, strings, 0, self); break;
    default: JNI(NewLongArray, -1);
    }
}

NATIVE(jthrowable, swallow, jobject action) {
    run(env, action);
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    return JNI(ExceptionCheck) ? NULL : thrown;
}

NATIVE(jstring, references, jobject kept) {
    JNI(PushLocalFrame, 4);
    jobject global = JNI(NewGlobalRef, JNI(NewStringUTF, "global"));
    jweak dying = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1)), living = JNI(NewWeakGlobalRef, kept);
    jobject survivor = JNI(PopLocalFrame, JNI(NewStringUTF, " survivor "));
    for (int count = 0; count < 5000000; count++) JNI(DeleteLocalRef, JNI(NewLocalRef, kept));
    collect(env);
    char facts[64];
    snprintf(facts, sizeof facts, "%d %d %d %d %d", JNI(IsSameObject, dying, NULL), JNI(IsSameObject, living, kept),
             JNI(GetObjectRefType, kept), JNI(GetObjectRefType, global), JNI(GetObjectRefType, living));
    jstring result = join(env, join(env, global, survivor), JNI(NewStringUTF, facts));
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, dying);
    JNI(DeleteWeakGlobalRef, living);
    return result;
}

NATIVE(jobject, buffer, jobject direct) {
    static jbyte memory[3];
    memory[0] = (jbyte)JNI(GetDirectBufferCapacity, direct);
    memory[1] = ((jbyte *)JNI(GetDirectBufferAddress, direct))[2];
    memory[2] = (jbyte)JNI(GetDirectBufferCapacity, self);
    return JNI(NewDirectByteBuffer, memory, sizeof memory);
}

NATIVE(jobject, reflect, jobject member) {
    if (JNI(IsInstanceOf, member, JNI(FindClass, "java/lang/reflect/Field")))
        return JNI(ToReflectedField, self, JNI(FromReflectedField, member), JNI_TRUE);
    return JNI(ToReflectedMethod, self, JNI(FromReflectedMethod, member), JNI_TRUE);
}

NATIVE(jboolean, lock, jobject object) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    JNI(MonitorEnter, object);
    jboolean held = JNI(CallStaticBooleanMethod, thread,
                        JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z"), object);
    return JNI(MonitorExit, object) == JNI_OK && held;
}

static void *attach_and_run(void *action) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "visitor", NULL};
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments);
    collect(env);
    run(env, action);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, runOnOwnThread, jobject action) {
    pthread_t thread;
    jobject shared = JNI(NewGlobalRef, action);
    pthread_create(&thread, NULL, attach_and_run, shared);
    pthread_join(thread, NULL);
    JNI(DeleteGlobalRef, shared);
}
