/* The native methods of Hot.java. */

#define CLASS Hot
#include "natives.h"

/* Declared wider than in Java, so that the unused bits of the result are not clean. */
#define DIRTY(name) NATIVE(jlong, name, jlong bits) { return bits; }
DIRTY(toBoolean) DIRTY(toByte) DIRTY(toChar) DIRTY(toShort) DIRTY(toInt) DIRTY(toLong)

NATIVE(jfloat, scale, jfloat value, jint factor) { return value * factor; }

NATIVE(jdouble, spill, jbyte a, jfloat b, jshort c, jdouble d, jchar e, jfloat f, jstring g, jdouble h, jlong i, jfloat j,
       jboolean k, jdouble l, jstring m, jfloat n, jint o, jdouble p, jlong q, jfloat r, jstring s, jdouble t) {
    if (o % 5000 == 0) collect(env);
#define LENGTH(text) ((text) ? JNI(GetStringLength, text) : -1)
    double values[] = {a, b, c, d, e, f, LENGTH(g), h, i, j, k, l, LENGTH(m), n, o, p, q, r, LENGTH(s), t};
    double sum = JNI(GetIntField, self, JNI(GetFieldID, JNI(GetObjectClass, self), "start", "I"));
    for (size_t index = 0; index < sizeof values / sizeof *values; index++) sum = 2 * sum + values[index];
    return sum;
}

NATIVE(jobject, choose, jint which, jobject given) {
    static jweak weak;
    if (!weak) weak = JNI(NewWeakGlobalRef, self);
    jobject choices[] = {given, NULL, self, weak, JNI(NewStringUTF, "new")};
    return choices[which];
}

NATIVE(void, call, jobject action) { run(env, action); }

static jint one(void) { return 1; }
static jint two(void) { return 2; }

NATIVE(void, rebind, jint version) {
    JNINativeMethod method = {"version", "()I", version == 1 ? (void *)one : (void *)two};
    if (version == 0) JNI(UnregisterNatives, self);
    else JNI(RegisterNatives, self, &method, 1);
}
